<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<qgis version="3.44.7-Solothurn" minScale="1e+08" autoRefreshMode="Disabled" styleCategories="AllStyleCategories" maxScale="0" autoRefreshTime="0" hasScaleBasedVisibilityFlag="0">
  <flags>
    <Identifiable>1</Identifiable>
    <Removable>1</Removable>
    <Searchable>1</Searchable>
    <Private>0</Private>
  </flags>
  <temporal bandNumber="1" mode="3" enabled="1" fetchMode="0">
    <ranges>
      <range band="1" includeBeginning="1" end="2024-04-11T23:59:59Z" includeEnd="1" begin="2024-04-11T00:00:01Z"/>
      <range band="2" includeBeginning="1" end="2024-04-12T23:59:59Z" includeEnd="1" begin="2024-04-12T00:00:01Z"/>
      <range band="3" includeBeginning="1" end="2024-04-13T23:59:59Z" includeEnd="1" begin="2024-04-13T00:00:01Z"/>
      <range band="4" includeBeginning="1" end="2024-04-14T23:59:59Z" includeEnd="1" begin="2024-04-14T00:00:01Z"/>
      <range band="5" includeBeginning="1" end="2024-04-15T23:59:59Z" includeEnd="1" begin="2024-04-15T00:00:01Z"/>
    </ranges>
  </temporal>
  <elevation band="1" mode="RepresentsElevationSurface" enabled="0" zoffset="0" zscale="1" symbology="Line">
    <data-defined-properties>
      <Option type="Map">
        <Option type="QString" value="" name="name"/>
        <Option name="properties"/>
        <Option type="QString" value="collection" name="type"/>
      </Option>
    </data-defined-properties>
    <profileLineSymbol>
      <symbol type="line" force_rhr="0" clip_to_extent="1" alpha="1" name="" is_animated="0" frame_rate="10">
        <data_defined_properties>
          <Option type="Map">
            <Option type="QString" value="" name="name"/>
            <Option name="properties"/>
            <Option type="QString" value="collection" name="type"/>
          </Option>
        </data_defined_properties>
        <layer id="{73b3d527-bf5a-41aa-b482-c1e520eb4b5d}" enabled="1" class="SimpleLine" locked="0" pass="0">
          <Option type="Map">
            <Option type="QString" value="0" name="align_dash_pattern"/>
            <Option type="QString" value="square" name="capstyle"/>
            <Option type="QString" value="5;2" name="customdash"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="customdash_map_unit_scale"/>
            <Option type="QString" value="MM" name="customdash_unit"/>
            <Option type="QString" value="0" name="dash_pattern_offset"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="dash_pattern_offset_map_unit_scale"/>
            <Option type="QString" value="MM" name="dash_pattern_offset_unit"/>
            <Option type="QString" value="0" name="draw_inside_polygon"/>
            <Option type="QString" value="bevel" name="joinstyle"/>
            <Option type="QString" value="213,180,60,255,rgb:0.8352941,0.7058824,0.2352941,1" name="line_color"/>
            <Option type="QString" value="solid" name="line_style"/>
            <Option type="QString" value="0.6" name="line_width"/>
            <Option type="QString" value="MM" name="line_width_unit"/>
            <Option type="QString" value="0" name="offset"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="offset_map_unit_scale"/>
            <Option type="QString" value="MM" name="offset_unit"/>
            <Option type="QString" value="0" name="ring_filter"/>
            <Option type="QString" value="0" name="trim_distance_end"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="trim_distance_end_map_unit_scale"/>
            <Option type="QString" value="MM" name="trim_distance_end_unit"/>
            <Option type="QString" value="0" name="trim_distance_start"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="trim_distance_start_map_unit_scale"/>
            <Option type="QString" value="MM" name="trim_distance_start_unit"/>
            <Option type="QString" value="0" name="tweak_dash_pattern_on_corners"/>
            <Option type="QString" value="0" name="use_custom_dash"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="width_map_unit_scale"/>
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="QString" value="" name="name"/>
              <Option name="properties"/>
              <Option type="QString" value="collection" name="type"/>
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
    </profileLineSymbol>
    <profileFillSymbol>
      <symbol type="fill" force_rhr="0" clip_to_extent="1" alpha="1" name="" is_animated="0" frame_rate="10">
        <data_defined_properties>
          <Option type="Map">
            <Option type="QString" value="" name="name"/>
            <Option name="properties"/>
            <Option type="QString" value="collection" name="type"/>
          </Option>
        </data_defined_properties>
        <layer id="{12c057aa-47d2-4ad7-9849-44fe6c6afa37}" enabled="1" class="SimpleFill" locked="0" pass="0">
          <Option type="Map">
            <Option type="QString" value="3x:0,0,0,0,0,0" name="border_width_map_unit_scale"/>
            <Option type="QString" value="213,180,60,255,rgb:0.8352941,0.7058824,0.2352941,1" name="color"/>
            <Option type="QString" value="bevel" name="joinstyle"/>
            <Option type="QString" value="0,0" name="offset"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="offset_map_unit_scale"/>
            <Option type="QString" value="MM" name="offset_unit"/>
            <Option type="QString" value="35,35,35,255,rgb:0.1372549,0.1372549,0.1372549,1" name="outline_color"/>
            <Option type="QString" value="no" name="outline_style"/>
            <Option type="QString" value="0.26" name="outline_width"/>
            <Option type="QString" value="MM" name="outline_width_unit"/>
            <Option type="QString" value="solid" name="style"/>
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="QString" value="" name="name"/>
              <Option name="properties"/>
              <Option type="QString" value="collection" name="type"/>
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
    </profileFillSymbol>
  </elevation>
  <customproperties>
    <Option type="Map">
      <Option type="QString" value="Value" name="identify/format"/>
      <Option type="QString" value="{&quot;file&quot;: &quot;degree_days.tif&quot;, &quot;title&quot;: &quot;Degree days above 43 \u00b0F from 2024-04-11, Soil temperature 0\u20137 cm (synthetic)&quot;, &quot;ramp&quot;: &quot;warm&quot;, &quot;units&quot;: &quot;\u00b0F days&quot;, &quot;low&quot;: 0.0, &quot;high&quot;: 40.0, &quot;steps&quot;: [&quot;2024-04-11 (day 1)&quot;, &quot;2024-04-12 (day 2)&quot;, &quot;2024-04-13 (day 3)&quot;, &quot;2024-04-14 (day 4)&quot;, &quot;2024-04-15 (day 5)&quot;], &quot;dates&quot;: [&quot;2024-04-11&quot;, &quot;2024-04-12&quot;, &quot;2024-04-13&quot;, &quot;2024-04-14&quot;, &quot;2024-04-15&quot;], &quot;classes&quot;: [], &quot;first&quot;: 0, &quot;column&quot;: null, &quot;step_column&quot;: null, &quot;step_values&quot;: [], &quot;table&quot;: null}" name="soilcast/layer"/>
      <Option type="int" value="0" name="soilcast/step"/>
    </Option>
  </customproperties>
  <mapTip enabled="1"></mapTip>
  <pipe-data-defined-properties>
    <Option type="Map">
      <Option type="QString" value="" name="name"/>
      <Option name="properties"/>
      <Option type="QString" value="collection" name="type"/>
    </Option>
  </pipe-data-defined-properties>
  <pipe>
    <provider>
      <resampling maxOversampling="2" zoomedOutResamplingMethod="nearestNeighbour" enabled="false" zoomedInResamplingMethod="nearestNeighbour"/>
    </provider>
    <rasterrenderer band="1" type="singlebandpseudocolor" alphaBand="-1" classificationMax="40" opacity="1" nodataColor="" classificationMin="0">
      <minMaxOrigin>
        <limits>None</limits>
        <extent>WholeRaster</extent>
        <statAccuracy>Estimated</statAccuracy>
        <cumulativeCutLower>0.02</cumulativeCutLower>
        <cumulativeCutUpper>0.98</cumulativeCutUpper>
        <stdDevFactor>2</stdDevFactor>
      </minMaxOrigin>
      <rastershader>
        <colorrampshader clip="0" maximumValue="40" classificationMode="1" labelPrecision="6" colorRampType="INTERPOLATED" minimumValue="0">
          <colorramp type="gradient" name="[source]">
            <Option type="Map">
              <Option type="QString" value="255,255,212,255,rgb:1,1,0.8313725,1" name="color1"/>
              <Option type="QString" value="140,45,4,255,rgb:0.5490196,0.1764706,0.0156863,1" name="color2"/>
              <Option type="QString" value="ccw" name="direction"/>
              <Option type="QString" value="0" name="discrete"/>
              <Option type="QString" value="gradient" name="rampType"/>
              <Option type="QString" value="rgb" name="spec"/>
              <Option type="QString" value="0.166667;254,227,145,255,rgb:0.9960784,0.8901961,0.5686275,1;rgb;ccw:0.333333;254,196,79,255,rgb:0.9960784,0.7686275,0.3098039,1;rgb;ccw:0.5;254,153,41,255,rgb:0.9960784,0.6,0.1607843,1;rgb;ccw:0.666667;236,112,20,255,rgb:0.9254902,0.4392157,0.0784314,1;rgb;ccw:0.833333;204,76,2,255,rgb:0.8,0.2980392,0.0078431,1;rgb;ccw" name="stops"/>
            </Option>
          </colorramp>
          <item color="#ffffd4" alpha="255" value="0" label="0 °F days"/>
          <item color="#fee391" alpha="255" value="6.666666666666667" label="6.67 °F days"/>
          <item color="#fec44f" alpha="255" value="13.333333333333334" label="13.3 °F days"/>
          <item color="#fe9929" alpha="255" value="20" label="20 °F days"/>
          <item color="#ec7014" alpha="255" value="26.666666666666668" label="26.7 °F days"/>
          <item color="#cc4c02" alpha="255" value="33.333333333333336" label="33.3 °F days"/>
          <item color="#8c2d04" alpha="255" value="40" label="40 °F days"/>
          <rampLegendSettings useContinuousLegend="1" prefix="" orientation="2" direction="0" suffix=" °F days" minimumLabel="" maximumLabel="">
            <numericFormat id="basic">
              <Option type="Map">
                <Option type="invalid" name="decimal_separator"/>
                <Option type="int" value="6" name="decimals"/>
                <Option type="int" value="0" name="rounding_type"/>
                <Option type="bool" value="false" name="show_plus"/>
                <Option type="bool" value="true" name="show_thousand_separator"/>
                <Option type="bool" value="false" name="show_trailing_zeros"/>
                <Option type="invalid" name="thousand_separator"/>
              </Option>
            </numericFormat>
          </rampLegendSettings>
        </colorrampshader>
      </rastershader>
    </rasterrenderer>
    <brightnesscontrast brightness="0" gamma="1" contrast="0"/>
    <huesaturation colorizeRed="255" colorizeGreen="128" saturation="0" invertColors="0" grayscaleMode="0" colorizeOn="0" colorizeStrength="100" colorizeBlue="128"/>
    <rasterresampler maxOversampling="2"/>
    <resamplingStage>resamplingFilter</resamplingStage>
  </pipe>
  <blendMode>0</blendMode>
</qgis>
